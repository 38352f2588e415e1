# One extension module for each source file: name.cc becomes rffi.kernels.name.
file(GLOB kernel_sources CONFIGURE_DEPENDS *.cc)
foreach(source ${kernel_sources})
    get_filename_component(kernel ${source} NAME_WE)
    pybind11_add_module(${kernel} ${source})
    if(RFFI_DEVELOP)
        set_target_properties(${kernel} PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR})
    endif()
endforeach()
