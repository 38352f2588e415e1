# What `cmake --install` adds to the compiled Python modules. In a wheel, setuptools does this.

if(RFFI_GNURADIO)
    install(DIRECTORY include/ TYPE INCLUDE)
    install(DIRECTORY grc/ DESTINATION ${CMAKE_INSTALL_DATADIR}/gnuradio/grc/blocks)
    install(DIRECTORY examples/ DESTINATION ${CMAKE_INSTALL_DATADIR}/gnuradio/examples/rffi
        USE_SOURCE_PERMISSIONS)

    include(CMakePackageConfigHelpers)
    set(config_folder ${CMAKE_INSTALL_LIBDIR}/cmake/gnuradio-rffi)
    set(version_file ${PROJECT_BINARY_DIR}/gnuradio-rffiConfigVersion.cmake)
    write_basic_package_version_file(${version_file} COMPATIBILITY SameMinorVersion)
    install(TARGETS gnuradio-rffi EXPORT gnuradio-rffiTargets)
    install(EXPORT gnuradio-rffiTargets NAMESPACE gnuradio:: DESTINATION ${config_folder})
    install(FILES cmake/gnuradio-rffiConfig.cmake ${version_file} DESTINATION ${config_folder})
endif()

# gnuradio.rffi goes in without the blocks too, so that its commands can say what they lack.
foreach(package rffi gnuradio)
    install(DIRECTORY python/${package} DESTINATION ${GR_PYTHON_DIR}
        REGEX "(\\.cc|\\.h|\\.so|/CMakeLists.txt|/__pycache__|/bindings|/build_info.py)$" EXCLUDE)
endforeach()

file(GLOB sources apps/*.py)
foreach(source ${sources})
    get_filename_component(app ${source} NAME_WE)
    file(READ ${source} script)
    string(REPLACE "/usr/bin/env python3" ${Python_EXECUTABLE} script "${script}")
    file(WRITE ${PROJECT_BINARY_DIR}/apps/${app} "${script}")
    install(PROGRAMS ${PROJECT_BINARY_DIR}/apps/${app} TYPE BIN)
endforeach()

message(STATUS "Python packages go to ${CMAKE_INSTALL_PREFIX}/${GR_PYTHON_DIR}")
execute_process(
    COMMAND ${Python_EXECUTABLE} -c "import pandas, rich, sigmf, sklearn"
    RESULT_VARIABLE RFFI_LACKS_REQUIREMENTS ERROR_QUIET)
if(RFFI_LACKS_REQUIREMENTS)
    message(WARNING
        "${Python_EXECUTABLE} lacks libraries in requirements.txt. The C++ library will work; the "
        "commands and the Python blocks will not until they are installed (docs/install.md).")
endif()
