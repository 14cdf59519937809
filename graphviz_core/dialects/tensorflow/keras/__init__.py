"""Keras files, which list layers and hold no graph. Keras itself traces one."""
