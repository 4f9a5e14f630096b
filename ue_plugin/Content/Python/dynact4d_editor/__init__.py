"""DynAct4D inside the Unreal Editor. It imports only the standard library and `unreal`.

Everything here is in Unreal's terms: centimetres, degrees, and a left-handed world with Z up.
"""
