find_package(Protobuf CONFIG QUIET)
if(NOT Protobuf_FOUND)
  find_package(Protobuf MODULE REQUIRED)
endif()
find_package(gRPC CONFIG REQUIRED)
find_path(GOOGLEAPIS_DIR google/rpc/status.proto
  PATHS /usr/share/gocode/src/github.com/gogo/googleapis REQUIRED)
find_path(GRPC_PROTO_DIR grpc/health/v1/health.proto PATHS /usr/share/grpc-proto REQUIRED)

# Adds to `target` the code that protoc's `generator` (cpp or grpc) makes of root/stem.proto.
function(kerf_generate target generator root stem)
  set(out ${CMAKE_CURRENT_BINARY_DIR})
  if(generator STREQUAL grpc)
    set(base ${out}/${stem}.grpc.pb)
  else()
    set(base ${out}/${stem}.pb)
  endif()
  add_custom_command(OUTPUT ${base}.h ${base}.cc
    COMMAND protobuf::protoc -I ${root} --${generator}_out=${out}
            --plugin=protoc-gen-grpc=$<TARGET_FILE:gRPC::grpc_cpp_plugin> ${root}/${stem}.proto
    DEPENDS ${root}/${stem}.proto)
  target_sources(${target} PRIVATE ${base}.cc)
endfunction()

# The messages alone, with the google.rpc ones that errors carry. Needs no gRPC.
add_library(kerf_messages STATIC)
kerf_generate(kerf_messages cpp ${CMAKE_CURRENT_SOURCE_DIR} kerf/v1/kerf)
kerf_generate(kerf_messages cpp ${CMAKE_CURRENT_SOURCE_DIR} kerf/v1/shapes)
kerf_generate(kerf_messages cpp ${GOOGLEAPIS_DIR} google/rpc/status)
kerf_generate(kerf_messages cpp ${GOOGLEAPIS_DIR} google/rpc/error_details)
target_include_directories(kerf_messages SYSTEM PUBLIC
  $<BUILD_INTERFACE:${CMAKE_CURRENT_BINARY_DIR}>)
target_link_libraries(kerf_messages PUBLIC protobuf::libprotobuf)

# The stubs, the health service's among them.
add_library(kerf_proto STATIC)
kerf_generate(kerf_proto grpc ${CMAKE_CURRENT_SOURCE_DIR} kerf/v1/kerf)
kerf_generate(kerf_proto cpp ${GRPC_PROTO_DIR} grpc/health/v1/health)
kerf_generate(kerf_proto grpc ${GRPC_PROTO_DIR} grpc/health/v1/health)
target_link_libraries(kerf_proto PUBLIC kerf_messages gRPC::grpc++)

foreach(target kerf_messages kerf_proto)
  target_compile_options(${target} PRIVATE -O1 -w)
endforeach()
