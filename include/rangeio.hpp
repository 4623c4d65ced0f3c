// rangeio for C++17: move-only handles, range-for and exceptions over rangeio.h, which has the details.
// SPDX-License-Identifier: Apache-2.0
//
// Every failure is a rangeio::Error, and so is the use of a handle that was moved from.
// Names in rangeio::detail may change in any release.
#ifndef RANGEIO_HPP
#define RANGEIO_HPP

#include "rangeio/decoder.hpp"
#include "rangeio/log.hpp"
#include "rangeio/reader.hpp"
#include "rangeio/scan.hpp"
#include "rangeio/source.hpp"
#include "rangeio/writer.hpp"

#endif
