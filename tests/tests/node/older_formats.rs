//! Tests DOC, PPT, RTF, Outlook messages and archives, and the documents that are not read.
