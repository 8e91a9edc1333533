"""The exceptions that the compiler and the launch path raise."""


class CompileError(TypeError):
    """A kernel cannot be compiled. The message quotes the source and suggests a remedy."""

    __module__ = "warpsmith"

    def __init__(self, message: str, filename: str = "", lineno: int = 0) -> None:
        super().__init__(message)
        self.filename = filename
        self.lineno = lineno


class LaunchError(ValueError):
    """The grid or the block of a launch is malformed, or breaks a limit."""

    __module__ = "warpsmith"


class DeviceError(RuntimeError):
    """A device or its driver is missing, or has failed. The message names the driver's error."""

    __module__ = "warpsmith"


class TypePromotionError(ValueError):
    """Two dtypes have no common one, such as a float8 and any other float."""

    __module__ = "warpsmith"
