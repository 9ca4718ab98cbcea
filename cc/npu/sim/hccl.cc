// HCCL, between the simulators of several processes on one machine.
//
// A collective is two tasks on its stream: one offers the input to the other ranks, and the next
// waits for theirs and writes the result. Both run as late as they may, but another rank's waiting
// counts, so a thread runs a stream as far as the offer that is wanted.

#include <signal.h>
#include <unistd.h>

#include <algorithm>
#include <chrono>
#include <cstdlib>
#include <cstring>
#include <thread>
#include <utility>

#include "cc/npu/sim/machine.h"
#include "cc/npu/sim/meeting.h"
#include "cc/npu/sim/view.h"

using namespace npu_sim;

namespace {

enum Function : int32_t { kAllReduce, kBroadcast, kAllGather, kReduceScatter };
enum Reduction : int32_t { kSum, kProduct, kMax, kMin };

constexpr size_t kRootInfoSize = 4108;
constexpr int kNotReduced = -1;
constexpr auto kPause = std::chrono::microseconds(500);

struct Type {
  size_t size;
  int reduced_as = kNotReduced;  // An aclDataType.
};
// By HcclDataType.
constexpr Type kTypes[] = {{1, kInt8},  {2, kInt16}, {4, kInt32}, {2, kFloat16},
                           {4, kFloat}, {8, kInt64}, {8},         {1},
                           {2},         {4},         {8},         {2, kBfloat16}};

struct Communicator {
  Communicator(const Address& address, uint32_t ranks, uint32_t rank)
      : meeting(address), ranks(ranks), rank(rank) {}

  Meeting meeting;
  uint32_t ranks;
  uint32_t rank;
  Handle context = thread_context();
  uint64_t queued = 0;
  uint64_t finished = 0;
};

// One that is queued, and has yet to run.
struct Offer {
  std::shared_ptr<Communicator> communicator;
  uint64_t collective;
  std::shared_ptr<Stream> stream;
  uint64_t mark;
};

struct Network {
  std::map<Handle, std::shared_ptr<Communicator>> communicators;
  std::map<uint64_t, Offer> offers;  // In the order of the calls.
  uint64_t calls = 0;
  bool has_thread = false;
};

Network& network() {
  static auto* instance = new Network;
  return *instance;
}

void run_offers_through(uint64_t call) {
  auto& offers = network().offers;
  while (!offers.empty() && offers.begin()->first <= call) {
    const Offer offer = std::move(offers.extract(offers.begin()).mapped());
    offer.stream->run_until(offer.mark);
  }
}

void run_wanted_offers() {
  for (const auto& [call, offer] : network().offers) {
    for (uint32_t rank = 0; rank < offer.communicator->ranks; ++rank) {
      if (offer.communicator->meeting.seat(rank).awaited <= offer.collective) continue;
      return run_offers_through(uint64_t{call});
    }
  }
}

void start_thread() {
  if (std::exchange(network().has_thread, true)) return;
  std::thread([] {
    for (;; std::this_thread::sleep_for(4 * kPause)) locked(&run_wanted_offers);
  }).detach();
}

struct Limit {
  const char* variable;
  long usual_seconds;
  int code;
};

// Until `has_come(seat)` for every rank. A process that has ended never will.
template <typename Test>
void wait_for_all(const Communicator& communicator, Limit limit, const Test& has_come) {
  const char* setting = std::getenv(limit.variable);
  const auto deadline = std::chrono::steady_clock::now() +
                        std::chrono::seconds(setting ? std::atol(setting) : limit.usual_seconds);
  for (uint32_t rank = 0; rank < communicator.ranks; ++rank) {
    const Seat& seat = communicator.meeting.seat(rank);
    for (; !has_come(seat); std::this_thread::sleep_for(kPause)) {
      const bool has_ended = seat.process != 0 && kill(seat.process, 0) != 0;
      if ((has_ended || std::chrono::steady_clock::now() > deadline) && !has_come(seat)) {
        const char* reason = has_ended ? " has ended" : " did not come in time";
        throw Refusal{limit.code, "rank " + std::to_string(rank) + reason, false};
      }
    }
  }
}

// Of the machine's, which ASCEND_RT_VISIBLE_DEVICES numbers anew.
long current_card() {
  const int device = current_context().device;
  const char* visible = std::getenv("ASCEND_RT_VISIBLE_DEVICES");
  for (int skipped = 0; visible && skipped < device; ++skipped) {
    visible = std::strchr(visible, ',') + 1;
  }
  return visible ? std::atol(visible) : device;
}

void join(Communicator& communicator) {
  Seat& own = communicator.meeting.seat(communicator.rank);
  pid_t nobody = 0;
  require(own.process.compare_exchange_strong(nobody, getpid()), kHcclParameter,
          "two processes claim one rank");
  own.ranks = communicator.ranks;
  own.card = current_card();
  own.has_joined = true;
  wait_for_all(communicator, {"HCCL_CONNECT_TIMEOUT", 120, kHcclTimeout},
               [](const Seat& seat) { return seat.has_joined.load(); });
  for (uint32_t rank = 0; rank < communicator.ranks; ++rank) {
    const Seat& seat = communicator.meeting.seat(rank);
    require(seat.ranks == own.ranks, kHcclParameter, "the ranks disagree on their number");
    for (uint32_t other = 0; other < rank; ++other) {
      require(communicator.meeting.seat(other).card != seat.card, kHcclParameter,
              "two ranks have one device");
    }
  }
}

std::shared_ptr<Communicator> communicator_at(Handle handle) {
  const auto found = network().communicators.find(handle);
  require(found != network().communicators.end(), kHcclPointer, "unknown communicator");
  require(found->second->context == thread_context(), kHcclParameter,
          "communicator of another context");
  return found->second;
}

void check_reduction(int type, int op) {
  require(op >= kSum && op <= kMin, kHcclParameter, "unknown reduction");
  const int as = kTypes[type].reduced_as;
  require(as != kNotReduced, kHcclNotSupported, "this type cannot be reduced");
  require((as != kBfloat16 && as != kInt16) || (op != kProduct && !is_older_chip()),
          kHcclNotSupported, "this reduction does not take bfloat16 or int16");
}

Number combined(Number a, Number b, int op, int type) {
  if (op == kMax || op == kMin) return op == kMax ? std::max(a, b) : std::min(a, b);
  if (is_floating(type)) return rounded(op == kSum ? a + b : a * b, type);
  const auto x = static_cast<uint64_t>(static_cast<int64_t>(a));
  const auto y = static_cast<uint64_t>(static_cast<int64_t>(b));
  return rounded(static_cast<int64_t>(op == kSum ? x + y : x * y), type);
}

struct Collective {
  size_t share_size() const { return request.count * kTypes[request.type].size; }
  size_t size_if(Function whole) const {
    return share_size() * (request.function == whole ? communicator->ranks : 1);
  }
  std::byte* memory(const void* address, size_t size, int code) const {
    const DeviceBytes found = resolve(address, size, code);
    require(found.device == machine().contexts.at(communicator->context).device, code,
            "memory of another device");
    require(reinterpret_cast<uintptr_t>(address) % kTypes[request.type].size == 0, code,
            "a buffer is not aligned to its elements");
    return found.data;
  }
  std::byte* input_bytes(int code) const { return memory(input, size_if(kReduceScatter), code); }
  std::byte* output_bytes(int code) const { return memory(output, size_if(kAllGather), code); }

  void offer() const {
    network().offers.erase(call);
    require(communicator->finished == number, kDeviceMemoryError,
            "a communicator's collectives are on streams that do not wait for each other");
    const Meeting& meeting = communicator->meeting;
    meeting.write(communicator->rank, number, input_bytes(kDeviceMemoryError),
                  size_if(kReduceScatter));
    meeting.seat(communicator->rank).requests[number % 2] = request;
    meeting.seat(communicator->rank).offered = number + 1;
  }

  void collect() const {
    const Meeting& meeting = communicator->meeting;
    if (meeting.seat(communicator->rank).offered <= number) return;  // The offer was refused.
    run_offers_through(call);  // The thread cannot, while this waits.
    meeting.seat(communicator->rank).awaited = communicator->finished = number + 1;
    wait_for_all(*communicator, {"HCCL_EXEC_TIMEOUT", 1836, kVectorCoreException},
                 [&](const Seat& seat) { return seat.offered > number; });
    for (uint32_t rank = 0; rank < communicator->ranks; ++rank) {
      if (meeting.seat(rank).requests[number % 2] == request) continue;
      throw Refusal{kVectorCoreException, "rank " + std::to_string(rank) +
                                              " disagrees on a collective, or on its count, "
                                              "type, reduction or root"};
    }
    std::byte* result = output_bytes(kDeviceMemoryError);
    if (request.function == kBroadcast) {
      meeting.read(request.op_or_root, number, 0, result, share_size());
    } else if (request.function == kAllGather) {
      for (uint32_t rank = 0; rank < communicator->ranks; ++rank) {
        meeting.read(rank, number, 0, result + rank * share_size(), share_size());
      }
    } else {
      reduce(request.function == kReduceScatter ? communicator->rank * share_size() : 0);
    }
  }

  void reduce(size_t offset) const {
    View result = View::dense({static_cast<int64_t>(request.count)});
    result.type = kTypes[request.type].reduced_as;
    result.storage = output;
    result.storage_bytes = share_size();
    result.given = true;
    Numbers totals(request.count);
    std::vector<std::byte> share(share_size());
    for (uint32_t rank = 0; rank < communicator->ranks; ++rank) {
      communicator->meeting.read(rank, number, offset, share.data(), share.size());
      for (size_t i = 0; i < totals.size(); ++i) {
        const Number value = element_at(&share[i * kTypes[request.type].size], result.type);
        totals[i] = rank == 0 ? value : combined(totals[i], value, request.op_or_root, result.type);
      }
    }
    result.put(totals);
  }

  std::shared_ptr<Communicator> communicator;
  Request request;
  const void* input;
  const void* output;
  uint64_t number = 0;  // Among the communicator's,
  uint64_t call = 0;    // and among the process's.
};

// The runtime's refusals, such as that of a wrong context, are HCCL_E_RUNTIME.
template <typename Body>
int hccl_call(const char* name, const Body& body) {
  const int code = call(name, body);
  return code < kInvalidParam ? code : kHcclRuntime;
}

int queue(const char* name, Request request, void* input, void* output, Handle handle,
          Handle stream_handle) {
  return hccl_call(name, [&] {
    Collective collective{communicator_at(handle), request, input, output};
    Communicator& communicator = *collective.communicator;
    require(stream_handle != nullptr, kHcclPointer, "null stream");
    const auto stream = stream_of_current_context(stream_handle);
    require(request.type >= 0 && request.type < std::ssize(kTypes), kHcclParameter, "unknown type");
    if (request.function == kBroadcast) {
      require(static_cast<uint32_t>(request.op_or_root) < communicator.ranks, kHcclParameter,
              "no such root");
    } else if (request.function != kAllGather) {
      check_reduction(request.type, request.op_or_root);
    }
    if (request.count == 0) return;
    collective.input_bytes(kHcclPointer);
    collective.output_bytes(kHcclPointer);
    collective.number = communicator.queued;
    collective.call = network().calls++;
    stream->enqueue([collective] { collective.offer(); });
    ++communicator.queued;
    network().offers[collective.call] = {collective.communicator, collective.number, stream,
                                         stream->queued};
    stream->enqueue([collective] { collective.collect(); });
  });
}

}  // namespace

extern "C" {

int HcclGetRootInfo(void* info) {
  return hccl_call(__func__, [&] {
    current_context();
    require(info != nullptr, kHcclPointer, "null output pointer");
    const Address address = Meeting::announce();
    std::memcpy(std::memset(info, 0, kRootInfoSize), &address, sizeof address);
  });
}

int HcclCommInitRootInfo(uint32_t ranks, const void* info, uint32_t rank, Handle* handle) {
  return hccl_call(__func__, [&] {
    current_context();
    require(info != nullptr && handle != nullptr, kHcclPointer, "null pointer");
    require(rank < ranks && ranks <= kMostRanks, kHcclParameter, "no such rank");
    Address address;
    std::memcpy(&address, info, sizeof address);
    run_offers_through(network().calls);  // The thread cannot, while this waits.
    const auto communicator = std::make_shared<Communicator>(address, ranks, rank);
    join(*communicator);
    if (address.process == getpid()) close(address.descriptor);
    network().communicators[*handle = new_handle()] = communicator;
    start_thread();
  });
}

int HcclCommDestroy(Handle handle) {
  return hccl_call(__func__, [&] {
    const auto communicator = communicator_at(handle);
    require(communicator->finished == communicator->queued, kHcclAgain,
            "the communicator still has work queued");
    network().communicators.erase(handle);
  });
}

int HcclAllReduce(void* input, void* output, uint64_t count, int type, int op, Handle communicator,
                  Handle stream) {
  return queue(__func__, {kAllReduce, type, op, count}, input, output, communicator, stream);
}

int HcclReduceScatter(void* input, void* output, uint64_t count, int type, int op,
                      Handle communicator, Handle stream) {
  return queue(__func__, {kReduceScatter, type, op, count}, input, output, communicator, stream);
}

int HcclAllGather(void* input, void* output, uint64_t count, int type, Handle communicator,
                  Handle stream) {
  return queue(__func__, {kAllGather, type, 0, count}, input, output, communicator, stream);
}

int HcclBroadcast(void* buffer, uint64_t count, int type, uint32_t root, Handle communicator,
                  Handle stream) {
  return queue(__func__, {kBroadcast, type, static_cast<int32_t>(root), count}, buffer, buffer,
               communicator, stream);
}

}  // extern "C"
