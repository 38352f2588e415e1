"""The parts of `rffi_capture`."""
