#pragma once

// Threads that stand in for the ranks of a job, so that no test of the library needs MPI.

#include <barrier>
#include <functional>
#include <memory>
#include <string>
#include <thread>
#include <vector>

#include "troupe/core/ranks.hpp"

namespace troupe::test {

class Job {
 public:
  explicit Job(int size) : barrier_(size), posts_(size) {}

  /// Calls `body` for each rank, and returns the message of what each threw, if anything.
  std::vector<std::string> run(const std::function<void(const Ranks&)>& body) {
    std::vector<std::string> errors(posts_.size());
    std::vector<std::thread> threads;
    threads.reserve(posts_.size());
    for (int rank = 0; rank < std::ssize(posts_); ++rank) {
      threads.emplace_back([&, rank] {
        try {
          body(Ranks(std::make_unique<ThreadLink>(*this, rank)));
        } catch (const std::exception& error) {
          errors[rank] = error.what();
        }
      });
    }
    for (std::thread& thread : threads) thread.join();
    return errors;
  }

  /// What a rank has had from the others.
  std::size_t bytes_received(int rank) const { return posts_[rank].received; }

 private:
  struct Post {
    std::string_view bytes;
    int to = 0;
    std::size_t received = 0;
  };

  struct ThreadLink : Link {
    Job& job;

    ThreadLink(Job& of, int number) : job(of) {
      rank = number, size = static_cast<int>(of.posts_.size()), threads = 1;
    }

    void exchange(std::string_view bytes, int to, std::span<std::string> inbox) noexcept override {
      Post& own = job.posts_[rank];
      own.bytes = bytes, own.to = to;
      job.barrier_.arrive_and_wait();
      for (int other = 0; other < size; ++other) {
        const Post& post = job.posts_[other];
        inbox[other] = post.to == everyone || post.to == rank ? post.bytes : "";
        if (other != rank) own.received += inbox[other].size();
      }
      job.barrier_.arrive_and_wait();
    }
  };

  std::barrier<> barrier_;
  std::vector<Post> posts_;
};

}  // namespace troupe::test
