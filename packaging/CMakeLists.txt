# The program looks for its library beside itself, so a build outlives its checkout.
set(library ${PROJECT_SOURCE_DIR}/scenarios/library)
set(built_library ${PROJECT_BINARY_DIR}/share/rdmasim/library)
file(GLOB_RECURSE library_files CONFIGURE_DEPENDS ${library}/*)
# It changes when a file is removed, which no other dependency shows.
file(CONFIGURE OUTPUT library.list CONTENT "@library_files@" @ONLY)
add_custom_command(OUTPUT library.stamp
  COMMAND ${CMAKE_COMMAND} -E rm -rf ${built_library}
  COMMAND ${CMAKE_COMMAND} -E copy_directory ${library} ${built_library}
  COMMAND ${CMAKE_COMMAND} -E touch library.stamp
  DEPENDS ${library_files} ${CMAKE_CURRENT_BINARY_DIR}/library.list
  COMMENT "Copying the library of scenarios"
  VERBATIM)
add_custom_target(rdmasim_scenario_library DEPENDS library.stamp)
add_dependencies(rdmasim rdmasim_scenario_library)

# rdmasim_install_output(FILE DESTINATION ARGUMENT) installs what the program prints when given the argument.
function(rdmasim_install_output file destination argument)
  set(output ${CMAKE_CURRENT_BINARY_DIR}/${file})
  install(CODE "execute_process(COMMAND [[$<TARGET_FILE:rdmasim>]] ${argument} OUTPUT_FILE [[${output}]]
                                COMMAND_ERROR_IS_FATAL ANY)")
  install(FILES ${output} DESTINATION ${destination})
endfunction()

set(data ${CMAKE_INSTALL_DATADIR}/rdmasim)
install(TARGETS rdmasim)
install(DIRECTORY ${library} ${PROJECT_SOURCE_DIR}/scenarios/profiles DESTINATION ${data})
install(DIRECTORY ${PROJECT_SOURCE_DIR}/examples DESTINATION ${data}
  FILES_MATCHING REGEX "(Makefile|\\.(c|h|patch|yaml))$")
rdmasim_install_output(scenario.schema.json ${data} schema)
rdmasim_install_output(rdmasim.1 ${CMAKE_INSTALL_MANDIR}/man1 --man-page)
rdmasim_install_output(rdmasim ${CMAKE_INSTALL_DATADIR}/bash-completion/completions --bash-completion)
install(FILES ${PROJECT_SOURCE_DIR}/README.md ${PROJECT_SOURCE_DIR}/CHANGELOG.md ${PROJECT_SOURCE_DIR}/LICENSE
  copyright TYPE DOC)
install(DIRECTORY ${PROJECT_SOURCE_DIR}/docs TYPE DOC)

# These are compiled into the program, and their licences ask that the notices go with it.
foreach(package libjs-chart.js libcli11-dev nlohmann-json3-dev robin-map-dev)
  install(FILES /usr/share/doc/${package}/copyright DESTINATION ${CMAKE_INSTALL_DOCDIR}/licences
          RENAME ${package} OPTIONAL)
endforeach()

set(CPACK_GENERATOR DEB)
set(CPACK_PACKAGE_CONTACT "The rdmasim project")
set(CPACK_PACKAGE_DESCRIPTION "Runs YAML scenarios and verbs programs on simulated RoCEv2, InfiniBand and iWARP
hosts, writes and judges captures, searches for protocol failures, and sweeps over parameters.")
set(CPACK_STRIP_FILES ON)
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION net)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
set(CPACK_DEBIAN_PACKAGE_RECOMMENDS "ibverbs-providers, rdmacm-utils")
set(CPACK_DEBIAN_PACKAGE_SUGGESTS "wireshark | tshark")
include(CPack)
