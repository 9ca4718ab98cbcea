"""CANN's result codes as exceptions."""


class DriverError(RuntimeError):
    """A call to CANN failed. `driver_message` is what CANN itself said, or empty."""

    def __init__(
        self,
        message: str,
        call: str = "",
        code: int = 0,
        code_name: str = "",
        driver_message: str = "",
    ) -> None:
        super().__init__(message)
        self.call = call
        self.code = code
        self.code_name = code_name
        self.driver_message = driver_message


class UnsupportedError(DriverError):
    """This CANN release, driver or chip cannot do what was asked."""


class DeviceFaultError(DriverError):
    """Work that was queued earlier failed on the device, so its results are lost."""


class OutOfMemoryError(DriverError, MemoryError):
    """The device has no room, even after the cache was emptied."""
