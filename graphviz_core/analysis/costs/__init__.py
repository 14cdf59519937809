"""Operations, bytes, time, memory and parameters."""
