find_package(hwy 1.0 CONFIG QUIET)
if(NOT hwy_FOUND)
    message(NOTICE "Highway 1.0 (libhwy-dev) is not installed; downloading and building it.")
    include(FetchContent)
    FetchContent_Declare(highway
        URL https://github.com/google/highway/archive/refs/tags/1.0.3.tar.gz
        URL_HASH SHA256=566fc77315878473d9a6bd815f7de78c73734acdcb745c3dde8579560ac5440e)
    foreach(part CONTRIB EXAMPLES INSTALL TESTS)
        set(HWY_ENABLE_${part} OFF CACHE INTERNAL "")
    endforeach()
    FetchContent_MakeAvailable(highway)
    # As with an installed copy, its headers' warnings are not ours.
    target_include_directories(hwy SYSTEM INTERFACE $<BUILD_INTERFACE:${highway_SOURCE_DIR}>)
    add_library(hwy::hwy ALIAS hwy)
endif()

# The kernels keep vectors in arrays, which the scalable vector types cannot be.
add_library(rffi-highway INTERFACE)
target_link_libraries(rffi-highway INTERFACE hwy::hwy)
target_compile_definitions(rffi-highway INTERFACE
    "HWY_DISABLED_TARGETS=(HWY_SVE|HWY_SVE2|HWY_SVE_256|HWY_SVE2_128|HWY_RVV|HWY_SSSE3)")
