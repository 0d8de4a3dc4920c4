# cuBLAS and cuSOLVER behind the Fortran interface, for `hoist bench --against cuda_peer`.
find_package(CUDAToolkit QUIET)
if(TARGET CUDA::cusolver AND TARGET CUDA::cublas)
  add_library(cuda_peer SHARED cuda_peer.cpp)
  target_link_libraries(cuda_peer PRIVATE CUDA::cusolver CUDA::cublas CUDA::cudart)
  set_target_properties(cuda_peer PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib BUILD_RPATH /usr/local/cuda/lib64)
endif()
