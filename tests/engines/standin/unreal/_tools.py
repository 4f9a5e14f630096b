"""The editor's subsystems, libraries and menus."""

import json

from unreal._animation import AssetData, load_asset, register
from unreal._core import Object, StructBase, editor, enumeration
from unreal._world import _MetaHuman

AppMsgType = enumeration("AppMsgType", "OK")
MultiBlockType = enumeration("MultiBlockType", "MENU_ENTRY")
ToolMenuStringCommandType = enumeration("ToolMenuStringCommandType", "PYTHON")


class EditorAssetLibrary(Object):
    does_asset_exist = staticmethod(lambda asset_path: editor.file_of(asset_path).exists())
    find_asset_data = staticmethod(lambda asset_path: AssetData(load_asset(asset_path)))

    @staticmethod
    def list_assets(directory_path):
        return [
            one.get_path_name()
            for path, one in editor.assets.items()
            if path.startswith(f"{directory_path}/")
        ]

    @staticmethod
    def load_blueprint_class(asset_path):
        return _MetaHuman if editor.settings["assets"].get(asset_path) == "metahuman" else None

    @staticmethod
    def rename_asset(source_asset_path, destination_asset_path):
        return (
            register(editor.assets.pop(source_asset_path.partition(".")[0]), destination_asset_path)
            is not None
        )

    @staticmethod
    def save_directory(directory_path):
        for path in EditorAssetLibrary.list_assets(directory_path):
            editor.save(path.partition(".")[0])
        return True


class AssetRegistry(Object):
    def get_assets_by_package_name(self, package_name):
        return [AssetData()] if package_name in editor.settings["assets"] else None


class AssetRegistryHelpers(Object):
    get_asset_registry = staticmethod(AssetRegistry)


class LevelEditorSubsystem(Object):
    def new_level_from_template(self, asset_path, template_asset_path):
        if (
            editor.settings["assets"].get(template_asset_path) != "level"
            or editor.file_of(asset_path).exists()
        ):
            return False
        editor.world = Object()
        editor.world._path, editor.world._actors = asset_path, []
        return True

    def save_current_level(self):
        editor.save(editor.world._path)
        return True

    def load_level(self, asset_path):
        editor.note(f"opened {asset_path}")
        editor.settings["assets"]["/Game/DynAct4D/Scratch/Take"] = "sequence"


class EditorActorSubsystem(Object):
    def spawn_actor_from_class(self, actor_class, location):
        actor = actor_class()
        actor.set_actor_location(location, False, False)
        editor.world._actors.append(actor)
        return actor


class UnrealEditorSubsystem(Object):
    def get_editor_world(self):
        return None if editor.game_world else editor.world

    def get_game_world(self):
        return editor.game_world


class AddNewSubobjectParams(StructBase, parent_handle=None, new_class=None): ...


class SubobjectDataSubsystem(Object):
    def k2_gather_subobject_data_for_instance(self, context):
        return [context]

    def add_new_subobject(self, params):
        params._values["parent_handle"]._add(params._values["new_class"])
        return None, ""


class GameplayStatics(Object):
    @staticmethod
    def get_all_actors_with_tag(world_context_object, tag):
        return [actor for actor in world_context_object._actors if tag in actor._values["tags"]]


class SystemLibrary(Object):
    execute_console_command = staticmethod(
        lambda world_context_object, command: editor.console.append(command)
    )
    get_engine_version = staticmethod(lambda: f"{editor.version}.0-0+++StandIn")


class PluginBlueprintLibrary(Object):
    @staticmethod
    def get_enabled_plugin_names():
        descriptor = json.loads((editor.folder / "Plugins/DynAct4D/DynAct4D.uplugin").read_text())
        return [
            one["Name"]
            for one in descriptor["Plugins"]
            if one["Name"] not in editor.settings.get("disabled", [])
        ]


class EditorPythonScripting(Object):
    set_keep_python_script_alive = staticmethod(lambda alive: setattr(editor, "keep_alive", alive))


class EditorDialog(Object):
    show_message = staticmethod(lambda title, message, message_type: editor.note(message))


class EditorLoadingAndSavingUtils(Object):
    save_dirty_packages_with_dialog = staticmethod(lambda save_map_packages, save_content_packages: True)


class LevelSequenceEditorBlueprintLibrary(Object):
    open_level_sequence = staticmethod(lambda level_sequence: editor.note(f"opened {level_sequence._path}"))


class ToolMenuEntry(StructBase, name="", type=None):
    def set_label(self, label):
        self._label = label

    def set_tool_tip(self, tool_tip):
        assert tool_tip

    def set_string_command(self, type, custom_type, string):
        self._command = string


class ToolMenu(Object):
    def add_section(self, section_name, label):
        self._section = section_name

    def add_menu_entry(self, section_name, args):
        assert section_name == self._section
        editor.menu[args._label] = args._command


class ToolMenus(Object):
    get = classmethod(lambda cls: cls())

    def extend_menu(self, name):
        assert name.startswith("LevelEditor.MainMenu.")
        return ToolMenu()

    def refresh_all_widgets(self):
        pass
