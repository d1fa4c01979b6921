#include "example.h"

TENSORDESK_PLUGIN(registry) {
  registry.add(teagerOperation());
  registry.add(simpleFieldFormat());
}
