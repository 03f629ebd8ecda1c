"""SciPy raises RuntimeError for most wrong arguments. These are that too, so that its users' handlers still work."""


class WrongValue(ValueError, RuntimeError):
    pass


class WrongType(TypeError, RuntimeError):
    pass
