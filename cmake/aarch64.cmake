# Cross-compiles on Debian. tools/fetch-arm64-libraries fills the folder of libraries.
set(CMAKE_SYSTEM_NAME Linux)
set(CMAKE_SYSTEM_PROCESSOR aarch64)
set(CMAKE_C_COMPILER aarch64-linux-gnu-gcc)
set(CMAKE_CXX_COMPILER aarch64-linux-gnu-g++)
cmake_path(SET libraries NORMALIZE ${CMAKE_CURRENT_LIST_DIR}/../build-aarch64/libraries/usr)
set(CMAKE_PREFIX_PATH ${libraries})
