"""The parts of `rffi_capture`, and what the Python blocks share."""
