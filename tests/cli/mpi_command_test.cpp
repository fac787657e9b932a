// The command under `mpirun`, with ranks that talk over the loopback.

#include <csignal>

#include "cli/shell.hpp"

using namespace troupe;
using namespace troupe::test;

TEST_CASE_METHOD(Shell, "Without its MPI, the command refuses to be one of several ranks") {
  std::filesystem::copy_file(TROUPE_COMMAND, *this / "images/troupe");
  // The shell's own command becomes an argument that is never used.
  const auto with = [](const char* variables) {
    return message("alone() { shift; ", variables, " images/troupe \"$@\"; }; alone");
  };
  for (const char* two :
       {"OMPI_COMM_WORLD_SIZE=2", "PMI_SIZE=2", "PMIX_RANK=0 SLURM_STEP_NUM_TASKS=2"}) {
    refuse("train images", "there are 2 ranks, but this build lacks MPI", with(two));
  }
  refuse("train images", "a PMIx job, but this build lacks MPI", with("PMIX_RANK=1"));
  // The last is srun without an MPI plug-in, whose tasks are each a job of their own.
  for (const char* one :
       {"OMPI_COMM_WORLD_SIZE=1", "PMIX_RANK=0 SLURM_STEP_NUM_TASKS=1", "SLURM_STEP_NUM_TASKS=2"}) {
    succeed("train images --epochs 1", with(one));
  }
}

#ifdef TROUPE_MPIRUN

namespace {

/// Shell text before the command. Its settings let Open MPI start as root, on few cores, and
/// keep it on the loopback.
std::string on_ranks(int count) {
  return message(
      "OMPI_ALLOW_RUN_AS_ROOT=1 OMPI_ALLOW_RUN_AS_ROOT_CONFIRM=1 "
      "OMPI_MCA_rmaps_base_oversubscribe=1 PRTE_MCA_rmaps_default_mapping_policy=:oversubscribe "
      "OMPI_MCA_hwloc_base_binding_policy=none OMPI_MCA_plm=isolated "
      "OMPI_MCA_pml=ob1 OMPI_MCA_btl=self,tcp "
      "OMPI_MCA_oob_tcp_if_include=lo OMPI_MCA_btl_tcp_if_include=lo "
      "OMPI_MCA_odls_base_sigkill_timeout=0 MPIEXEC_TIMEOUT=300 '" TROUPE_MPIRUN "' -n ",
      count);
}

/// The same, but ranks other than 0 first run `script`.
std::string on_ranks(int count, const std::string& script) {
  return message(on_ranks(count), " sh -c '[ ${OMPI_COMM_WORLD_RANK:-$PMI_RANK} = 0 ] || ", script,
                 "; exec \"$0\" \"$@\"'");
}

Index occurrences(const std::string& text, const std::string& part) {
  Index count = 0;
  for (auto at = text.find(part); at != std::string::npos; at = text.find(part, at + 1)) ++count;
  return count;
}

nlohmann::json untimed(const std::string& output) {
  nlohmann::json values = nlohmann::json::parse(output).flatten();
  for (auto value = values.begin(); value != values.end(); ++value) {
    if (value.key().ends_with("seconds")) *value = 0;
  }
  return values;
}

const std::string cancer_table =
    "'" TROUPE_SOURCE_DIR "/examples/data/wdbc.csv' --target diagnosis --hidden 8 --epochs 3 ";

}  // namespace

TEST_CASE_METHOD(Shell, "One, two and three ranks write the model that one process does") {
  for (const std::string& data :
       {cancer_table + "--method kwta --members 5",
        std::string("images --method moe --members 3 --bagging single --dropout 0.2 --epochs 3")}) {
    const std::string train = "train " + data + " --out model --json";
    const Result alone = succeed(train);
    const std::string model = read("model");
    for (const int ranks : {1, 2, 3}) {
      CAPTURE(data, ranks);
      std::filesystem::remove(*this / "model");
      const Result spread = succeed(train, on_ranks(ranks));
      CHECK((read("model") == model));
      CHECK(untimed(spread.out) == untimed(alone.out));
      CHECK(occurrences(spread.err, "Training on") == 1);
    }
  }
}

TEST_CASE_METHOD(Shell, "Ranks that know of each other only through PMIx share the work") {
  const std::string train = "train images --members 2 --epochs 2 --out model";
  const std::string pmix = on_ranks(2) + " env -u OMPI_COMM_WORLD_SIZE -u OMPI_COMM_WORLD_RANK ";
  for (const char* slurm : {"", "SLURM_STEP_NUM_TASKS=2"}) {
    CHECK(occurrences(succeed(train, pmix + slurm).err, "Training on") == 1);
  }
  refuse(train, "there are 3 ranks, but MPI joined 2", pmix + "SLURM_STEP_NUM_TASKS=3");
}

TEST_CASE_METHOD(Shell, "A program joins its ranks again after it has let them go") {
  // The shell's own command becomes an argument that is never used.
  const std::string program = on_ranks(2) + " '" TROUPE_MPI_TWICE "'";
  CHECK(succeed("", program).out == "2 ranks\n2 ranks\n");
  CHECK_THAT(succeed("finalize", program).out, says("the program has ended MPI"));
}

TEST_CASE_METHOD(Shell, "A signal to one rank saves the run, which resumes on more ranks") {
  const std::string train =
      "train images --recipe kwta-paper --members 3 --hidden 4 --rate 0.001 "
      "--epochs 300 --batch 10 --out model ";
  succeed(train);
  const std::string unbroken = read("model");
  std::filesystem::remove(*this / "model");

  const std::string saving = train + "--checkpoint run";
  const auto signal_rank_one = [&](const char* condition, int number) {
    return run(
        saving + " --checkpoint-every 0",
        on_ranks(2, message("{ (until ", condition, " || ! kill -0 $$; do sleep 0.01; done; kill -",
                            number, " $$) & }")));
  };
  const Result stopped = signal_rank_one("test -s run", SIGTERM);
  CHECK(stopped.status != 0);
  CHECK(occurrences(stopped.err, "troupe: run: training stopped after") == 1);

  CHECK(signal_rank_one("grep -q Resuming err", SIGKILL).status == 128 + SIGKILL);
  CHECK_FALSE(std::filesystem::exists(*this / "model"));

  CHECK_THAT(succeed(saving, on_ranks(3)).err, says("Resuming run after step"));
  CHECK((read("model") == unbroken));
  CHECK_THAT(succeed(saving).err, says("had finished"));
  CHECK((read("model") == unbroken));
}

TEST_CASE_METHOD(Shell, "A failure on any rank ends the job with one message") {
  const auto ends = [&](const std::string& arguments, const char* cause, const std::string& job) {
    CHECK(occurrences(refuse(arguments, cause, job).err, "troupe: ") == 1);
  };
  ends("train x.npy --labels y.npy", "rank 1: x.npy", on_ranks(3, "cd images"));
  ends("train images --members 2", "3 ranks for 2 members", on_ranks(3));
  ends("train images --device cuda", "takes one process", on_ranks(2));
  ends("compare x.npy --labels y.npy", "rank 1: x.npy", on_ranks(2, "cd images"));
}

TEST_CASE_METHOD(Shell, "One, two and three ranks compare as one process does") {
  const std::string compare =
      "compare " + cancer_table + "--method kwta,moe --members 2,3 --json --seeds 1,2";
  const nlohmann::json alone = untimed(succeed(compare + ",3 --checkpoint alone").out);
  for (const int ranks : {1, 2, 3}) {
    CAPTURE(ranks);
    // No rank but the first sees where the results are kept.
    const Result spread =
        succeed(message(compare, ",3 --checkpoint images/", ranks), on_ranks(ranks, "cd images"));
    CHECK(untimed(spread.out) == alone);
    CHECK(occurrences(spread.err, " after ") == 12);
  }

  succeed(compare, on_ranks(3));
  const Result resumed = succeed(compare + ",3", on_ranks(2));
  CHECK(occurrences(resumed.err, " after ") == 4);
  CHECK(untimed(resumed.out) == alone);
}

#endif
