"""Unreal Engine, driven through the plugin in `ue_plugin/`."""
