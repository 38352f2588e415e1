"""USRPs and SoapySDR radios as an input."""
