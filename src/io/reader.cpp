#include "io/reader.hpp"

#include <sys/stat.h>

namespace texspan::io {

file_stamp::file_stamp(path file) : file_(std::move(file)) {
    if (struct stat status{}; ::stat(file_.c_str(), &status) == 0 && S_ISREG(status.st_mode)) {
        facts_ = {static_cast<std::int64_t>(status.st_ino), status.st_size, status.st_mtim.tv_sec,
                  status.st_mtim.tv_nsec};
    }
}

void file_stamp::check() const {
    // A file that was removed while it was open has been read whole, or has failed by itself.
    if (const file_stamp now{file_}; facts_ && now.facts_ && now.facts_ != facts_) {
        throw file_error{about_file(file_, "it changed while it was being read: run again once it is complete")};
    }
}

} // namespace texspan::io
