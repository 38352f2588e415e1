add_subdirectory(phy)

# In a checkout, ./run test runs the Python suite. Any other build is tested as it would be used:
# installed (under the build folder), and running the demo.
if(NOT RFFI_DEVELOP)
    set(stage ${PROJECT_BINARY_DIR}/stage)
    add_test(NAME install
        COMMAND ${CMAKE_COMMAND} --install ${PROJECT_BINARY_DIR} --prefix ${stage})
    add_test(NAME demo COMMAND ${PROJECT_SOURCE_DIR}/examples/demo.sh)
    set_tests_properties(install PROPERTIES FIXTURES_SETUP installed)
    set_tests_properties(demo PROPERTIES
        FIXTURES_REQUIRED installed
        PASS_REGULAR_EXPRESSION "evil_twin.*1 alert"
        DISABLED ${RFFI_LACKS_REQUIREMENTS}
        ENVIRONMENT
        "PATH=${stage}/${CMAKE_INSTALL_BINDIR}:$ENV{PATH};PYTHONPATH=${stage}/${GR_PYTHON_DIR}:$ENV{PYTHONPATH}")
endif()
