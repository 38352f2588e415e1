# Chooses the Python to build for, and the folder under the prefix that gets its packages.

# The first python3 on PATH may be one that cannot import GNU Radio.
if(RFFI_GNURADIO AND NOT RFFI_WHEEL)
    find_program(RFFI_PYTHON_ON_PATH python3)
    set(candidates ${RFFI_PYTHON_ON_PATH} /usr/bin/python3)
    if(Python_EXECUTABLE)
        set(candidates ${Python_EXECUTABLE})
    endif()
    foreach(candidate ${candidates})
        execute_process(
            COMMAND ${candidate} ${PROJECT_SOURCE_DIR}/tools/gnuradio_pins.py
            OUTPUT_VARIABLE RFFI_PINS RESULT_VARIABLE status OUTPUT_STRIP_TRAILING_WHITESPACE)
        if(status EQUAL 0)
            set(Python_EXECUTABLE ${candidate} CACHE FILEPATH "The Python to build for")
            break()
        endif()
    endforeach()
    if(NOT status EQUAL 0)
        list(JOIN candidates " or " candidates)
        message(FATAL_ERROR
            "GNU Radio cannot be imported by ${candidates}. Name its Python with "
            "-DPython_EXECUTABLE=..., or build the offline tools alone with -DRFFI_GNURADIO=OFF.")
    endif()
    string(REPLACE "\n" " " RFFI_PINS "${RFFI_PINS}")
endif()
find_package(Python 3.10 REQUIRED COMPONENTS Interpreter Development.Module)

if(NOT DEFINED GR_PYTHON_DIR)
    execute_process(
        COMMAND ${Python_EXECUTABLE} -c "import site; print(*site.getsitepackages(), sep=';')"
        OUTPUT_VARIABLE site_folders OUTPUT_STRIP_TRAILING_WHITESPACE)
    set(GR_PYTHON_DIR lib/python${Python_VERSION_MAJOR}.${Python_VERSION_MINOR}/site-packages)
    foreach(folder ${site_folders})
        file(RELATIVE_PATH relative ${CMAKE_INSTALL_PREFIX} ${folder})
        if(relative MATCHES "^lib")
            set(GR_PYTHON_DIR ${relative})
            break()
        endif()
    endforeach()
endif()

# Builds NAME.cc as a module of a Python package, given by its path under python/.
function(rffi_add_python_module name package)
    pybind11_add_module(${name} ${name}.cc)
    if(RFFI_DEVELOP)
        set_target_properties(${name} PROPERTIES
            LIBRARY_OUTPUT_DIRECTORY ${PROJECT_SOURCE_DIR}/python/${package})
    endif()
    install(TARGETS ${name} DESTINATION ${GR_PYTHON_DIR}/${package} COMPONENT python_modules)
endfunction()
