// Starts wavefronts as the kernel descriptor asks, and runs them in turn. The lanes of a wavefront
// never run apart: only EXEC says which of them an instruction affects.

#include "interpreters/amd/code_object.h"
#include "interpreters/amd/statement.h"

#include <cstring>
#include <ranges>

namespace interpreter {
namespace amd {
namespace {

constexpr u64 steps_in_a_turn = 300;

/// HSA's kernel dispatch packet, as far as kernels read it.
struct Packet {
  u32 header;
  std::array<uint16_t, 4> block;
  Dim3 threads;
  u32 private_bytes;
  u32 shared_bytes;
};

/// Some of the GPU's memory, for as long as this lives.
class Uploaded {
public:
  Uploaded(Memory& memory, std::span<const std::byte> bytes)
      : address(memory.allocate(bytes.size())), memory_(memory) {
    if (!bytes.empty()) std::ranges::copy(bytes, memory.at(address, bytes.size()));
  }
  Uploaded(const Uploaded&) = delete;
  Uploaded& operator=(const Uploaded&) = delete;
  ~Uploaded() { memory_.remove(address); }

  u64 address;

private:
  Memory& memory_;
};

struct Program final : Kernel {
  Program(const void* file, Memory& memory)
      : code(file), image(memory, code.image), memory(memory) {
    name = code.kernel_name;
    architecture = code.architecture;
    static_shared_bytes = code.descriptor.shared_bytes;
    local_bytes = code.descriptor.private_bytes;
    max_threads = code.max_threads;
    parameter_bytes = code.descriptor.argument_bytes;
    for (const Argument& argument : code.arguments)
      if (!argument.kind.starts_with("hidden_"))
        parameters.push_back({argument.offset, argument.bytes});
    // Round to nearest, and keep subnormals.
    if (low_bits(code.descriptor.resources1 >> 12, 8) != 0xf0) refuse("unknown float mode");
    decode_all();
  }

  void decode_all() {
    auto numbers = std::make_shared<std::map<u64, u64>>();
    for (const Line& line : code.disassembly) numbers->emplace(line.address, numbers->size());
    entry = numbers->at(code.entry);
    Context context{architecture, image.address, numbers};
    for (const Line& line : code.disassembly) {
      // Those that need this are four bytes long.
      context.next_address = line.address + 4;
      try {
        steps.push_back(decode(line.text, context));
      } catch (const Fault& fault) {
        throw fault.at(", at `" + line.text + "`");
      }
    }
    vector_registers = context.vector_registers;
  }

  std::unique_ptr<Block> new_block(const Launch& launch) const override;

  CodeObject code;
  Uploaded image;
  Memory& memory;
  std::vector<Step> steps;
  u64 entry = 0;
  u32 vector_registers = 0;
};

Bytes arguments_of(const Program& program, const Launch& launch) {
  Bytes bytes = launch.parameters;
  for (const Argument& argument : program.code.arguments) {
    const std::string& kind = argument.kind;
    if (!kind.starts_with("hidden_")) continue;
    const size_t axis = kind.back() - 'x';
    u64 value = 0;
    if (kind.starts_with("hidden_block_count_")) value = launch.grid.at(axis);
    if (kind.starts_with("hidden_group_size_")) value = launch.block.at(axis);
    if (kind == "hidden_grid_dims") value = 3;
    if (kind == "hidden_dynamic_lds_size") value = launch.dynamic_shared_bytes;
    std::memcpy(&bytes.at(argument.offset), &value, std::min(argument.bytes, sizeof value));
  }
  return bytes;
}

std::array<Packet, 1> packet_of(const Program& program, const Launch& launch) {
  Packet packet{.private_bytes = static_cast<u32>(program.local_bytes),
                .shared_bytes =
                    static_cast<u32>(program.static_shared_bytes) + launch.dynamic_shared_bytes};
  for (const size_t axis : {0, 1, 2}) {
    packet.block[axis] = static_cast<uint16_t>(launch.block[axis]);
    packet.threads[axis] = launch.grid[axis] * launch.block[axis];
  }
  return {packet};
}

class Workgroup final : public Block {
public:
  Workgroup(const Program& program, const Launch& launch)
      : program_(program), descriptor_(program.code.descriptor), launch_(launch),
        arguments_(program.memory, arguments_of(program, launch)),
        packet_(program.memory, std::as_bytes(std::span<const Packet>(packet_of(program, launch)))),
        shared_(round_up(program.static_shared_bytes + launch.dynamic_shared_bytes, 4)) {
    const u32 lanes = has_bit(descriptor_.properties, 10) ? 32 : 64;
    waves_.resize(round_up(volume(launch.block), lanes) / lanes,
                  {.lanes = lanes,
                   .scratch = Bytes(program.local_bytes * lanes, junk_byte),
                   .shared = shared_,
                   .memory = &program.memory});
  }

  void start(const Dim3& position) override {
    std::ranges::fill(shared_, junk_byte);
    u64 first_thread = 0;
    for (Wave& wave : waves_) {
      wave.state = Wave::State::Running;
      wave.next = program_.entry;
      set_scalars(wave, position);
      wave.set_mask(exec, ones(volume(launch_.block) - first_thread));
      set_vectors(wave, first_thread);
      first_thread += wave.lanes;
    }
  }

  u64 advance() override {
    u64 steps = 0;
    // The last wavefront goes first, so that code which counts on their order shows it.
    for (Wave& wave : std::views::reverse(waves_)) steps += take_turn(wave);
    // A barrier counts wavefronts, whichever lanes are active, and not those that have ended.
    if (std::ranges::count(waves_, Wave::State::Running, &Wave::state) == 0)
      for (Wave& wave : waves_)
        if (wave.state == Wave::State::AtBarrier) wave.state = Wave::State::Running;
    return steps;
  }

  bool is_finished() const override {
    return std::ranges::count(waves_, Wave::State::Ended, &Wave::state) == std::ssize(waves_);
  }

private:
  /// The user registers that the descriptor enables come first, and the system's after them.
  void set_scalars(Wave& wave, const Dim3& position) const {
    wave.scalars.fill(static_cast<u32>(junk));
    wave.scalars[null_register] = wave.scalars[null_register + 1] = 0;
    u32 next = has_bit(descriptor_.properties, 0) ? 4 : 0;
    if (has_bit(descriptor_.properties, 1)) wave.set_scalar(next, 64, packet_.address), next += 2;
    if (has_bit(descriptor_.properties, 2)) next += 2;
    if (has_bit(descriptor_.properties, 3)) wave.set_scalar(next, 64, arguments_.address);
    next = low_bits(descriptor_.resources2 >> 1, 5);
    for (const size_t axis : {0, 1, 2})
      if (has_bit(descriptor_.resources2, 7 + axis)) wave.scalars[next++] = position[axis];
  }

  /// v0 packs as many of the thread's coordinates as the descriptor asks for.
  void set_vectors(Wave& wave, u64 first_thread) const {
    std::array<u32, max_lanes> unset{};
    unset.fill(static_cast<u32>(junk));
    wave.vectors.assign(program_.vector_registers, unset);
    const u64 axes = low_bits(descriptor_.resources2 >> 11, 2) + 1;
    for_each_lane(wave.active(), [&](u32 lane) {
      const auto [x, y, z] = position_of(first_thread + lane, launch_.block);
      wave.vectors[0][lane] = low_bits(x | y << 10 | z << 20, 10 * axes);
    });
  }

  u64 take_turn(Wave& wave) const {
    u64 steps = 0;
    for (; steps < steps_in_a_turn && wave.state == Wave::State::Running; ++steps) {
      const u64 number = wave.next++;
      if (number == program_.steps.size()) refuse("control reaches the end of the code");
      try {
        program_.steps[number](wave);
      } catch (const Fault& fault) {
        throw fault.at(", at `" + program_.code.disassembly[number].text + "`");
      }
    }
    return steps;
  }

  const Program& program_;
  const Descriptor& descriptor_;
  const Launch& launch_;
  Uploaded arguments_;
  Uploaded packet_;
  Bytes shared_;
  std::vector<Wave> waves_;
};

std::unique_ptr<Block> Program::new_block(const Launch& launch) const {
  return std::make_unique<Workgroup>(*this, launch);
}

} // namespace
} // namespace amd

Kernels load_code_object(const void* image, Memory& memory) {
  Kernels kernels;
  kernels.push_back(std::make_unique<amd::Program>(image, memory));
  return kernels;
}

} // namespace interpreter
