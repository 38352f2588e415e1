// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

namespace gr::rffi::phy {

//! A Kalman filter for a quantity that changes at a nearly steady rate. Time is in samples.
struct trend_filter {
    double value = 0;
    double rate = 0;
    double value_variance = 0;
    double rate_variance = 0;
    double covariance = 0;

    //! The two wanders are the variance that one sample adds to the value and to the rate.
    void predict(double samples, double value_wander, double rate_wander);
    void correct(double error, double error_variance);
    //! Makes the present the new reference, keeping what is known of the rate.
    void restart(double new_value, double variance);
};

inline void trend_filter::predict(double samples, double value_wander, double rate_wander) {
    value += rate * samples;
    value_variance += samples * (2 * covariance + samples * rate_variance + value_wander);
    covariance += samples * rate_variance;
    rate_variance += samples * rate_wander;
}

inline void trend_filter::correct(double error, double error_variance) {
    const double weight = 1 / (value_variance + error_variance);
    value += weight * value_variance * error;
    rate += weight * covariance * error;
    rate_variance -= weight * covariance * covariance;
    covariance *= weight * error_variance;
    value_variance *= weight * error_variance;
}

inline void trend_filter::restart(double new_value, double variance) {
    value = new_value;
    value_variance = variance;
    covariance = 0;
}

} // namespace gr::rffi::phy
