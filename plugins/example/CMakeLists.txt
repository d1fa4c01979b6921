# A project of its own, built against an installed Tensordesk. Copy this folder to start a plugin.
cmake_minimum_required(VERSION 3.25)
project(TensordeskExample LANGUAGES CXX)

find_package(Tensordesk REQUIRED)
tensordesk_add_plugin(example plugin.cpp simple_field.cpp teager.cpp)
