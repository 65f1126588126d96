// Copilot starts a hook suspended, and finds its thread with process snapshots, which Wine lacks. This stands in for
// bcryptprimitives.dll, which Copilot's runtime.node calls first, and fills in that module's five missing imports.
#include <windows.h>

#include <ntsecapi.h>
#include <tlhelp32.h>

// A snapshot is the process's id, and a marker holds a list of all threads.
static DWORD capture(HANDLE process, DWORD flags, DWORD context_flags, ULONG_PTR *snapshot) {
  *snapshot = GetProcessId(process);
  return ERROR_SUCCESS;
}

static DWORD free_snapshot(HANDLE process, ULONG_PTR snapshot) { return ERROR_SUCCESS; }

static DWORD create_marker(void *allocator, HANDLE *marker) {
  *marker = CreateToolhelp32Snapshot(TH32CS_SNAPTHREAD, 0);
  return ERROR_SUCCESS;
}

static DWORD free_marker(HANDLE marker) { return CloseHandle(marker) ? ERROR_SUCCESS : GetLastError(); }

static DWORD walk(ULONG_PTR snapshot, DWORD kind, HANDLE marker, DWORD *entry, DWORD size) {
  THREADENTRY32 thread = {.dwSize = sizeof thread};
  while (Thread32Next(marker, &thread)) {
    if (thread.th32OwnerProcessID != snapshot) continue;
    ZeroMemory(entry, size);
    entry[4] = thread.th32OwnerProcessID;
    entry[5] = thread.th32ThreadID;
    return ERROR_SUCCESS;
  }
  return ERROR_NO_MORE_ITEMS;
}

static const struct {
  const char *name;
  void *function;
} STAND_INS[] = {
    {"PssCaptureSnapshot", capture},    {"PssFreeSnapshot", free_snapshot}, {"PssWalkMarkerCreate", create_marker},
    {"PssWalkMarkerFree", free_marker}, {"PssWalkSnapshot", walk},
};

static void fill_imports(char *module) {
  IMAGE_NT_HEADERS *headers = (void *)(module + ((IMAGE_DOS_HEADER *)module)->e_lfanew);
  DWORD imports = headers->OptionalHeader.DataDirectory[IMAGE_DIRECTORY_ENTRY_IMPORT].VirtualAddress;
  for (IMAGE_IMPORT_DESCRIPTOR *library = (void *)(module + imports); library->Name; library++) {
    ULONG_PTR *name = (void *)(module + library->OriginalFirstThunk);
    for (void **slot = (void *)(module + library->FirstThunk); *name; name++, slot++) {
      if (IMAGE_SNAP_BY_ORDINAL(*name)) continue;
      for (int index = 0; index < ARRAYSIZE(STAND_INS); index++) {
        if (strcmp(((IMAGE_IMPORT_BY_NAME *)(module + *name))->Name, STAND_INS[index].name)) continue;
        DWORD before;
        VirtualProtect(slot, sizeof *slot, PAGE_READWRITE, &before);
        *slot = STAND_INS[index].function;
      }
    }
  }
}

__declspec(dllexport) BOOL ProcessPrng(BYTE *bytes, SIZE_T count) {
  static char *filled;
  char *module = filled ? NULL : (char *)GetModuleHandleA("runtime.node");
  if (module) {
    fill_imports(module);
    filled = module;
  }
  return RtlGenRandom(bytes, count);
}
