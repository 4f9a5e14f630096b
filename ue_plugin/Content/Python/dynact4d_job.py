"""What `dynact4d` has the editor execute. The editor finds it by name, on Python's path."""

from dynact4d_editor import main

main.run()
