cmake_minimum_required(VERSION 3.18)
project(aot-cmake CXX)

find_package(wavetile 0.1 REQUIRED)
wavetile_add_kernels(kernels SPECS kernels.wt ARCH gfx90a gfx942 gfx950)

add_executable(linear main.cpp)
option(SIMULATOR "Link the simulator in place of HIP")
if(SIMULATOR)
  target_link_libraries(linear PRIVATE kernels wavetile::sim)
else()
  find_package(hip REQUIRED PATHS /opt/rocm)
  target_link_libraries(linear PRIVATE kernels hip::host)
endif()
