"""The entries under Tools in the editor's menu bar."""

import unreal

from dynact4d_editor import check, content

SECTION = "DynAct4D"
ENTRIES = {
    "check_editor": ("Check This Editor", "List the plugins and API names that DynAct4D needs and lacks"),
    "open_last_take": ("Open the Last Take", "Open the level and sequence that dynact4d last rendered"),
}


def register() -> None:
    menus = unreal.ToolMenus.get()
    tools = menus.extend_menu("LevelEditor.MainMenu.Tools")
    tools.add_section(SECTION, SECTION)
    for function, (label, tip) in ENTRIES.items():
        entry = unreal.ToolMenuEntry(name=f"{SECTION}.{function}", type=unreal.MultiBlockType.MENU_ENTRY)
        entry.set_label(label)
        entry.set_tool_tip(tip)
        command = f"import {__name__}; {__name__}.{function}()"
        entry.set_string_command(unreal.ToolMenuStringCommandType.PYTHON, "", command)
        tools.add_menu_entry(SECTION, entry)
    menus.refresh_all_widgets()


def check_editor() -> None:
    found = check.inspect([])
    missing = found["plugins"] + found["names"]
    _tell("Missing:\n" + "\n".join(missing) if missing else "This editor has all that DynAct4D needs.")


def open_last_take() -> None:
    if not unreal.EditorAssetLibrary.does_asset_exist(content.SEQUENCE):
        _tell("No take has been staged yet. Close the editor and run `dynact4d doctor --engine unreal`.")
    elif unreal.EditorLoadingAndSavingUtils.save_dirty_packages_with_dialog(True, True):
        unreal.get_editor_subsystem(unreal.LevelEditorSubsystem).load_level(content.LEVEL)
        unreal.LevelSequenceEditorBlueprintLibrary.open_level_sequence(content.load(content.SEQUENCE))


def _tell(message: str) -> None:
    unreal.EditorDialog.show_message(SECTION, message, unreal.AppMsgType.OK)
