"""Readers of real footage with a mesh per frame: a listing of your own, Fit3D and 3DPW."""
