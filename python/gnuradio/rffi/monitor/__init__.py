"""The parts of `rffi_monitor`."""
