"""The built-in engine: procedural environments and a CPU renderer."""
