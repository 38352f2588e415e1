# One extension module for each source file: name.cc becomes rffi.kernels.name.
file(GLOB kernel_sources CONFIGURE_DEPENDS *.cc)
foreach(source ${kernel_sources})
    get_filename_component(kernel ${source} NAME_WE)
    rffi_add_python_module(${kernel} rffi/kernels)
endforeach()

# It shares lib/phy's vectors of complex numbers, which are headers and need only Highway.
target_include_directories(preamble_fit PRIVATE . ${PROJECT_SOURCE_DIR}/lib)
target_link_libraries(preamble_fit PRIVATE rffi-highway)

target_include_directories(published_steps PRIVATE .)
target_link_libraries(published_steps PRIVATE rffi-highway)

target_sources(csv_rows PRIVATE text/float_texts.cc)
target_include_directories(csv_rows PRIVATE .)
target_link_libraries(csv_rows PRIVATE rffi-highway)

target_include_directories(measurements PRIVATE ${PROJECT_SOURCE_DIR}/include)
