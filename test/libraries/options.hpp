// What own_options.cpp asks of each build of options.cu.
#pragma once

#include <thread>

struct calls {
  /// Whether a call with no stream went to this thread's own default stream.
  bool (*uses_per_thread_stream)();
  /// Has a host call store, for each item, the thread that did it.
  bool (*note_threads)(std::thread::id* threads, int count);
};
