"""Objects, structs and enums that refuse unknown names, and the state of the editor."""

import copy
import enum


class _Editor:
    def start(self, folder, settings):
        self.folder, self.settings = folder, settings
        self.version, self.faults = settings.get("version", "5.6"), settings.get("faults", [])
        self.assets, self.saved, self.console, self.menu, self.subsystems = {}, set(), [], {}, {}
        self.world = self.game_world = self.pipeline = None
        self.keep_alive, self.post_tick = False, {}

    def note(self, text):
        (self.folder / "Saved").mkdir(exist_ok=True)
        with (self.folder / "Saved/standin.log").open("a") as log:
            print(text, file=log)

    def file_of(self, path):
        return self.folder / "Content" / f"{path.removeprefix('/Game/')}.uasset"

    def save(self, path):
        self.file_of(path).parent.mkdir(parents=True, exist_ok=True)
        self.file_of(path).touch()
        self.saved.add(path)

    def tick(self):
        """Time advances as a frame begins, and the frame is rendered as it ends."""
        pipeline = self.pipeline
        if pipeline:
            pipeline._begin_frame()
        for callback in list(self.post_tick.values()):
            callback(1 / 60)
        if pipeline:
            pipeline._end_frame()


editor = _Editor()


def exported(value):
    value._exported = True
    return value


def enumeration(name, members):
    return exported(enum.Enum(name, members))


PropertyAccessChangeNotifyMode = enumeration("PropertyAccessChangeNotifyMode", "NEVER ALWAYS")


class _Reflected:
    """A class lists its editor properties, with their defaults, as keywords. They are no attributes, as if
    hidden from Blueprints, unless `attributes` names them too. A struct that is read from one is a copy."""

    _exported = True

    def __init_subclass__(cls, attributes="", **properties):
        cls._own_properties = properties
        cls._defaults = {**getattr(cls, "_defaults", {}), **properties}
        cls.__doc__ = " ".join(f"``{name}``" for name in cls._defaults)
        for name in properties if attributes == "all" else attributes.split():
            setattr(cls, name, property(lambda s, n=name: s._get(n), lambda s, v, n=name: s._set(n, v)))

    def __init__(self):
        self._values = copy.deepcopy(self._defaults)

    def __setattr__(self, name, value):
        if not name.startswith("_") and not isinstance(getattr(type(self), name, None), property):
            raise AttributeError(f"{type(self).__name__} has no attribute {name!r}")
        super().__setattr__(name, value)

    def _get(self, name):
        value = self._values[self._known(name)]
        return copy.deepcopy(value) if isinstance(value, StructBase | list) else value

    def _set(self, name, value):
        self._values[self._known(name)] = (
            copy.deepcopy(value) if isinstance(value, StructBase | list) else value
        )

    def _known(self, name):
        if name not in self._values:
            raise Exception(f"{type(self).__name__}: Failed to find property {name!r}")
        return name


class StructBase(_Reflected):
    def __init__(self, *args, **fields):
        super().__init__()
        for name, value in [*zip(self._defaults, args), *fields.items()]:
            self._set(name, value)

    def set_editor_property(self, name, value, notify_mode=None):
        self._set(name, value)


class Object(_Reflected):
    _path = "/Engine/Transient/Object"

    def __deepcopy__(self, memo):
        return self

    def get_editor_property(self, name):
        return self._get(name)

    def set_editor_property(self, name, value, notify_mode=None):
        self._set(name, value)
        if notify_mode != PropertyAccessChangeNotifyMode.NEVER:
            self._changed()

    def _changed(self):
        pass

    def get_name(self):
        return self._path.rpartition("/")[2]

    def get_path_name(self):
        return f"{self._path}.{self.get_name()}"


class Vector(StructBase, attributes="all", x=0.0, y=0.0, z=0.0):
    def __init__(self, x=0.0, y=0.0, z=0.0):
        self._values = {"x": float(x), "y": float(y), "z": float(z)}


class IntVector(StructBase, attributes="all", x=0, y=0, z=0):
    def __init__(self, x, y, z):
        self._values = {"x": int(x), "y": int(y), "z": int(z)}


class IntPoint(StructBase, attributes="all", x=0, y=0): ...


class Rotator(StructBase, attributes="all", roll=0.0, pitch=0.0, yaw=0.0): ...


class Transform(StructBase, attributes="all", translation=None): ...


class FrameNumber(StructBase, attributes="all", value=0): ...


class FrameRate(StructBase, attributes="all", numerator=30, denominator=1): ...


class DirectoryPath(StructBase, attributes="all", path=""): ...


class SoftObjectPath(StructBase, _path_string=""): ...


def fields(struct):
    return list(struct._values.values())


@exported
def get_editor_subsystem(subsystem):
    if subsystem not in editor.subsystems:
        editor.subsystems[subsystem] = subsystem()
    return editor.subsystems[subsystem]


get_engine_subsystem = get_editor_subsystem


@exported
def register_slate_post_tick_callback(callback):
    editor.post_tick[id(callback)] = callback
    return id(callback)


@exported
def unregister_slate_post_tick_callback(handle):
    del editor.post_tick[handle]
