"""Lessons: their file format, and the engine that checks a student's answers."""
