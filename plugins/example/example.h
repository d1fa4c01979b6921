#pragma once

#include <tensordesk/plugin.h>

tensordesk::Operation teagerOperation();
tensordesk::Format simpleFieldFormat();
