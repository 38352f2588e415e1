// The receiver's list of measurements, for Python that runs without GNU Radio.

#include <gnuradio/rffi/measurements.h>

#include <pybind11/pybind11.h>

PYBIND11_MODULE(measurements, module) {
    pybind11::list names;
    for (const auto& field : gr::rffi::measurement_fields)
        names.append(field.name);
    module.attr("NAMES") = pybind11::tuple(names);
}
