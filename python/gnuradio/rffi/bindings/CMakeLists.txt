rffi_add_python_module(rffi_python gnuradio/rffi)
target_link_libraries(rffi_python PRIVATE gnuradio-rffi)
if(NOT RFFI_WHEEL)
    file(RELATIVE_PATH to_library /${GR_PYTHON_DIR}/gnuradio/rffi /${CMAKE_INSTALL_LIBDIR})
    set_target_properties(rffi_python PROPERTIES INSTALL_RPATH $ORIGIN/${to_library})
endif()

# conda-forge builds GNU Radio without pybind11's compiler tags, and ours must match.
file(STRINGS ${Gnuradio_DIR}/GrPybind.cmake untagged REGEX "PYBIND11_BUILD_ABI=\"\"")
if(untagged)
    target_compile_definitions(rffi_python PRIVATE PYBIND11_COMPILER_TYPE="" PYBIND11_BUILD_ABI="")
endif()

set(build_info ${CMAKE_CURRENT_BINARY_DIR}/build_info.py)
if(RFFI_DEVELOP)
    set(build_info ${CMAKE_CURRENT_SOURCE_DIR}/../build_info.py)
endif()
configure_file(build_info.py.in ${build_info} @ONLY)
install(FILES ${build_info} DESTINATION ${GR_PYTHON_DIR}/gnuradio/rffi COMPONENT python_modules)
