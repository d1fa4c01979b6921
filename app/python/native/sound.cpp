#include "app/python/native/bindings.h"
#include "engine/live/player.h"

namespace td {

void bindSound(py::module_& module) {
  module.def(
      "sound_devices",
      [] {
        Value::List rows;
        for (const SoundDevice& each : soundDevices())
          rows.emplace_back(Value::List{each.name, each.inputs, each.outputs, each.rate});
        return Value(rows);
      },
      WithoutGil());
  py::class_<Player, std::shared_ptr<Player>>(module, "Player")
      .def(py::init([](const Tensor& data, double speed, bool loops, const std::string& output) {
        const py::gil_scoped_release released;
        return interruptibly([&](const Progress& progress) {
          const SoundDevice device = soundDeviceFor(output, SoundFlow::output);
          return Player::start(device, audible(data, device.rate, speed, {}, progress), loops);
        });
      }))
      .def("stop", &Player::stop)
      .def("position", &Player::position)
      .def(
          "wait",
          [](const Player& self, int milliseconds) {
            return self.wait(std::chrono::milliseconds(milliseconds));
          },
          WithoutGil());
}

}  // namespace td
