// Samples in an archive.
//
// OTF2 forbids its own sample record in a trace that has Enter and Leave. So each sampled rank has a further location,
// of the type for metrics. A sample is a Metric record of its kind, with its site and thread as attributes.
#pragma once

#include <memory>

#include "output/model/samples.hpp"
#include "output/otf2/catalogue.hpp"
#include "output/otf2/numbering.hpp"

namespace commtrail::otf2 {

/// `action` names the archive in errors.
void write_samples(OTF2_EvtWriter* stream, const Numbering& numbering, SampleReader& samples, std::string_view action);

/// The reader must not outlive `catalogue`.
std::unique_ptr<SampleReader> read_samples(const Catalogue& catalogue, WorldRank rank);

}  // namespace commtrail::otf2
