"""Radio-frequency fingerprinting of Wi-Fi preambles. Needs no GNU Radio."""
