"""The figures that SMoRFFI publishes (arXiv:2511.07770, section 4), for the real dataset."""

ACCURACIES = {
    ("smorffi-v1", None): 0.8218,
    ("smorffi-v1", "published"): 0.8906,
    ("smorffi-v2", None): 0.8864,
    ("smorffi-v2", "published"): 0.9471,
}
"""By feature set and Kalman mode: Table 1, and the authors' notebook since October 2026."""

IMPORTANCES = {
    "CFO": 0.2199,
    "short_freq": 0.1760,
    "long_freq": 0.1442,
    "phase_error_mean_1": 0.0562,
    "phase_error_mean_2": 0.0544,
    "phase_error_var_2": 0.0418,
    "phase_error_var_1": 0.0417,
    "iqi_1": 0.0382,
    "mag_error_mean_2": 0.0381,
    "mag_error_mean_1": 0.0375,
    "iqi_2": 0.0375,
    "mag_error_var_1": 0.0305,
    "mag_error_var_2": 0.0305,
    "frac_dimension_1": 0.0268,
    "frac_dimension_2": 0.0265,
}
"""Table 2, for `smorffi-v1`."""

CORRELATIONS = {("CFO", "short_freq"): 0.89, ("frac_dimension_1", "frac_dimension_2"): 1.0}
"""The two values of Figure 7 that the text quotes."""
