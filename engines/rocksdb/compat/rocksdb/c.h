// Lets grocksdb 1.7.14, written for RocksDB 7.8, compile against later releases.
// Put the folder "compat" first on the include path in CGO_CFLAGS.
//
// Later releases removed or changed the functions below. grocksdb wraps them, but
// the engine calls none. So whatever the real header declares is renamed out of
// the way, and each name gets its 7.8 signature and a body that aborts.
#pragma once

#include <stdlib.h>

#define rocksdb_delete_file unused_delete_file
#define rocksdb_enable_file_deletions unused_enable_file_deletions
#define rocksdb_block_based_options_set_block_cache_compressed unused_block_based_options_set_block_cache_compressed
#define rocksdb_options_set_plain_table_factory unused_options_set_plain_table_factory
#define rocksdb_options_get_access_hint_on_compaction_start unused_options_get_access_hint_on_compaction_start
#define rocksdb_options_set_access_hint_on_compaction_start unused_options_set_access_hint_on_compaction_start
#define rocksdb_options_get_max_write_buffer_number_to_maintain unused_options_get_max_write_buffer_number_to_maintain
#define rocksdb_options_set_max_write_buffer_number_to_maintain unused_options_set_max_write_buffer_number_to_maintain
#define rocksdb_options_get_skip_checking_sst_file_sizes_on_db_open unused_options_get_skip_checking_sst_file_sizes_on_db_open
#define rocksdb_options_set_skip_checking_sst_file_sizes_on_db_open unused_options_set_skip_checking_sst_file_sizes_on_db_open
#define rocksdb_slicetransform_create unused_slicetransform_create

#include_next <rocksdb/c.h>

#undef rocksdb_delete_file
#undef rocksdb_enable_file_deletions
#undef rocksdb_block_based_options_set_block_cache_compressed
#undef rocksdb_options_set_plain_table_factory
#undef rocksdb_options_get_access_hint_on_compaction_start
#undef rocksdb_options_set_access_hint_on_compaction_start
#undef rocksdb_options_get_max_write_buffer_number_to_maintain
#undef rocksdb_options_set_max_write_buffer_number_to_maintain
#undef rocksdb_options_get_skip_checking_sst_file_sizes_on_db_open
#undef rocksdb_options_set_skip_checking_sst_file_sizes_on_db_open
#undef rocksdb_slicetransform_create

#define NEVER_CALLED(declaration) static inline declaration { abort(); }
NEVER_CALLED(void rocksdb_delete_file(rocksdb_t* db, const char* name))
NEVER_CALLED(void rocksdb_enable_file_deletions(rocksdb_t* db, unsigned char force, char** error))
NEVER_CALLED(void rocksdb_block_based_options_set_block_cache_compressed(rocksdb_block_based_table_options_t* options, rocksdb_cache_t* cache))
NEVER_CALLED(void rocksdb_options_set_plain_table_factory(rocksdb_options_t* options, uint32_t key_length, int bloom_bits, double ratio, size_t sparseness))
NEVER_CALLED(int rocksdb_options_get_access_hint_on_compaction_start(rocksdb_options_t* options))
NEVER_CALLED(void rocksdb_options_set_access_hint_on_compaction_start(rocksdb_options_t* options, int value))
NEVER_CALLED(int rocksdb_options_get_max_write_buffer_number_to_maintain(rocksdb_options_t* options))
NEVER_CALLED(void rocksdb_options_set_max_write_buffer_number_to_maintain(rocksdb_options_t* options, int value))
NEVER_CALLED(unsigned char rocksdb_options_get_skip_checking_sst_file_sizes_on_db_open(rocksdb_options_t* options))
NEVER_CALLED(void rocksdb_options_set_skip_checking_sst_file_sizes_on_db_open(rocksdb_options_t* options, unsigned char value))
NEVER_CALLED(rocksdb_slicetransform_t* rocksdb_slicetransform_create(
    void* state, void (*destroy)(void*), char* (*transform)(void*, const char*, size_t, size_t*),
    unsigned char (*in_domain)(void*, const char*, size_t), unsigned char (*in_range)(void*, const char*, size_t),
    const char* (*name)(void*)))
#undef NEVER_CALLED
