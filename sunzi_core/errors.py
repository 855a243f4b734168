"""The errors that sunzi raises on purpose. Each message is one line that names the cause."""


class SunziError(Exception):
    """The base of them all. The command line prints it and exits with status 2."""


class InputError(SunziError, ValueError):
    """A value, a parameter set or a file that cannot be used."""


class KeyMismatchError(InputError):
    """Things made under different keys were brought together."""


class NoiseError(SunziError, ArithmeticError):
    """The result could decrypt wrongly: its noise or its range would outgrow the key."""


class ResourceError(SunziError):
    """The job needs more memory than is free, or a package that is not installed."""
