foreach(language c cpp)
  add_executable(example-sddmm-${language} sddmm.${language})
  target_link_libraries(example-sddmm-${language} PRIVATE kiln::kiln)
endforeach()
