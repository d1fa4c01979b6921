#include "engine/io/child_process.h"

#include <fcntl.h>
#include <poll.h>
#include <spawn.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <csignal>
#include <cstring>

#include "engine/base/error.h"

namespace td {
namespace {

/// One byte, with room beside it for a descriptor.
struct DescriptorMessage {
  char byte = 0;
  iovec content{&byte, 1};
  alignas(cmsghdr) std::array<char, CMSG_SPACE(sizeof(int))> room{};
  msghdr header{nullptr, 0, &content, 1, room.data(), room.size(), 0};
};

std::vector<char*> pointersTo(std::vector<std::string>& words) {
  std::vector<char*> pointers(words.size() + 1);
  std::ranges::transform(words, pointers.begin(), [](std::string& word) { return word.data(); });
  return pointers;
}

}  // namespace

void Connection::await(short event) const {
  constexpr int millisecondsPerCheck = 50;
  pollfd wanted{socket_, event, 0};
  do {
    progress_.check();
  } while (poll(&wanted, 1, millisecondsPerCheck) <= 0);
}

std::int64_t Connection::receiveSome(void* bytes, std::int64_t count) const {
  await(POLLIN);
  return std::max<std::int64_t>(recv(socket_, bytes, count, 0), 0);
}

bool Connection::receive(void* bytes, std::int64_t count) const {
  for (std::int64_t done = 0; done < count;) {
    const std::int64_t got = receiveSome(static_cast<char*>(bytes) + done, count - done);
    if (got == 0) return false;
    done += got;
  }
  return true;
}

bool Connection::send(const void* bytes, std::int64_t count) const {
  for (std::int64_t done = 0; done < count;) {
    await(POLLOUT);
    const auto sent =
        ::send(socket_, static_cast<const char*>(bytes) + done, count - done, MSG_NOSIGNAL | MSG_DONTWAIT);
    if (sent < 0 && errno != EAGAIN && errno != EINTR) return false;
    done += std::max<std::int64_t>(sent, 0);
  }
  return true;
}

bool Connection::sendDescriptor(int descriptor) const {
  DescriptorMessage message;
  cmsghdr* rights = CMSG_FIRSTHDR(&message.header);
  rights->cmsg_len = CMSG_LEN(sizeof descriptor);
  rights->cmsg_level = SOL_SOCKET;
  rights->cmsg_type = SCM_RIGHTS;
  std::memcpy(CMSG_DATA(rights), &descriptor, sizeof descriptor);
  await(POLLOUT);
  return sendmsg(socket_, &message.header, MSG_NOSIGNAL) == 1;
}

int Connection::receiveDescriptor() const {
  DescriptorMessage message;
  int descriptor = -1;
  await(POLLIN);
  if (recvmsg(socket_, &message.header, MSG_CMSG_CLOEXEC) != 1) return descriptor;
  if (const cmsghdr* rights = CMSG_FIRSTHDR(&message.header))
    std::memcpy(&descriptor, CMSG_DATA(rights), sizeof descriptor);
  return descriptor;
}

ChildProcess::ChildProcess(std::vector<std::string> command, const Progress& progress)
    : Connection(-1, progress) {
  const std::vector<char*> arguments = pointersTo(command);

  std::array<int, 2> ends{};
  int code = socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends.data()) == 0 ? 0 : errno;
  if (code == 0) {
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_adddup2(&actions, ends[1], STDIN_FILENO);
    posix_spawn_file_actions_adddup2(&actions, ends[1], STDOUT_FILENO);
    posix_spawn_file_actions_addopen(&actions, STDERR_FILENO, "/dev/null", O_WRONLY, 0);
    // It would hold the locks and pipes of libraries that leave their files open across exec.
    posix_spawn_file_actions_addclosefrom_np(&actions, STDERR_FILENO + 1);
    code = posix_spawnp(&process_, arguments[0], &actions, nullptr, arguments.data(), environ);
    posix_spawn_file_actions_destroy(&actions);
    close(ends[1]);
    if (code != 0) close(ends[0]);
  }
  if (code != 0) throw FileError("cannot start {}: {}", command[0], std::generic_category().message(code));
  socket_ = ends[0];
}

ChildProcess::~ChildProcess() {
  // If the host program has reaped it already, its number may be another's by now.
  if (waitpid(process_, nullptr, WNOHANG) == 0) {
    kill(process_, SIGKILL);
    while (waitpid(process_, nullptr, 0) < 0 && errno == EINTR) {
    }
  }
  close(socket_);
}

}  // namespace td
