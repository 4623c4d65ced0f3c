cmake_minimum_required(VERSION 3.18)
project(trips CXX)

find_package(rangeio 0.1 REQUIRED)

add_executable(trips trips.cpp)
target_link_libraries(trips PRIVATE rangeio::rangeio)

add_executable(trips-static trips.cpp)
target_link_libraries(trips-static PRIVATE rangeio::static)
