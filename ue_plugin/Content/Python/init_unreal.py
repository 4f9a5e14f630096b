"""Run by the editor as it starts."""

from dynact4d_editor import menu

menu.register()
