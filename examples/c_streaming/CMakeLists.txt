cmake_minimum_required(VERSION 3.16)
project(stream C)

find_package(oarlock 0.1 REQUIRED)

add_executable(stream stream.c)
set_target_properties(stream PROPERTIES C_STANDARD 99 C_EXTENSIONS OFF)
target_link_libraries(stream PRIVATE oarlock::c)
